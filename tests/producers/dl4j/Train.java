import java.io.File;
import org.deeplearning4j.core.storage.impl.RemoteUIStatsStorageRouter;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.ui.model.stats.J7StatsListener;
import org.deeplearning4j.ui.model.stats.StatsListener;
import org.deeplearning4j.ui.model.storage.FileStatsStorage;
import org.deeplearning4j.ui.model.storage.sqlite.J7FileStatsStorage;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Train PORT LAYERS ITERATIONS: reports to every kind of storage, and prints each score. */
public class Train {
    static MultiLayerNetwork network(int layers) {
        var list = new NeuralNetConfiguration.Builder().seed(1).activation(Activation.TANH).list();
        for (int i = 1; i < layers; i++)
            list.layer(new DenseLayer.Builder().nIn(4).nOut(4).build());
        list.layer(new OutputLayer.Builder(LossFunction.MSE).nIn(4).nOut(4).build());
        var network = new MultiLayerNetwork(list.build());
        network.init();
        return network;
    }

    public static void main(String[] args) throws Exception {
        var network = network(Integer.parseInt(args[1]));
        var sbe = new FileStatsStorage(new File("sbe.dl4j"));
        var objects = new FileStatsStorage(new File("objects.dl4j"));
        var sqlite = new J7FileStatsStorage(new File("stats.sqlite"));
        var remote = new RemoteUIStatsStorageRouter("http://127.0.0.1:" + args[0]);
        network.setListeners(
            new StatsListener(sbe, 1, "sbe"), new J7StatsListener(objects, 1),
            new J7StatsListener(sqlite, 1), new StatsListener(remote, 1, "remote"));
        var data = new DataSet(Nd4j.rand(32, 4), Nd4j.rand(32, 4));
        for (int i = 0; i < Integer.parseInt(args[2]); i++) {
            network.fit(data);
            System.out.println("score " + network.score());
            Thread.sleep(20);
        }
        sbe.close();
        objects.close();
        sqlite.close();
        Thread.sleep(3000); // the router posts from a daemon thread, and cannot be flushed
        System.exit(0);
    }
}
